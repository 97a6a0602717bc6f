"""State, the paper's loop and the bot's wording. No torch: models are behind `protocols`."""

"""Starts the page. This is also the entry point of the Hugging Face Space."""

from convqa import Bot
from ui.server import serve

if __name__ == "__main__":
    serve(Bot.load())

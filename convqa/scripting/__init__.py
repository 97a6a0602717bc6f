"""The script format, playback, and saved chats."""

"""Users' files in; tables, aligned items and experiments out. Nothing is guessed in silence."""

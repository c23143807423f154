"""Which links a table gets: by search, by the user's word, and for many small effects."""

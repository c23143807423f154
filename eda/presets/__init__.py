"""Named algorithms. The registry loads every module here."""

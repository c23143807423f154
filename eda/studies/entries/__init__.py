"""What a study lists (names, files, tables or objects), checked and made ready to run."""

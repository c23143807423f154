"""The data, problems and peers that several groups share."""

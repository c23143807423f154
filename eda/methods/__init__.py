"""Published algorithms that are not classic EDAs, and wrappers around any algorithm."""

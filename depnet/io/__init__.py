"""Tables in; networks in and out."""

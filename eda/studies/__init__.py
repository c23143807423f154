"""Many runs, stored as they finish, and the tables and tests that compare them."""

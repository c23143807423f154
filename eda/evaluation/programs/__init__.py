"""An outside program as the objective: its arguments, its answer and its processes."""

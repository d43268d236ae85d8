"""Many runs at once: planning, worker processes and progress."""

"""What can be done with a finished run's champion: replay and export."""

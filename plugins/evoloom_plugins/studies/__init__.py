"""What is particular to each reproduced paper."""

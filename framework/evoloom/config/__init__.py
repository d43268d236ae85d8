"""From YAML files and overrides to experiments, through Hydra."""

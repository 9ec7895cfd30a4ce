"""What a model is shown and what it proposes, as the graphs and the guards pass it around."""

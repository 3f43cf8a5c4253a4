"""Tables, plots and the HTML page; computes nothing."""

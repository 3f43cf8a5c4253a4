"""The public verbs; the only layer that joins the ones below it."""

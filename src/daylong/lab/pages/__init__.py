"""Pages on which a lab browses and hears its recordings."""

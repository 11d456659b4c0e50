"""Each kind of step, input and output that needs no outside server, beside a plain job."""

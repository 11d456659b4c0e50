"""The way in: admission, repeats, followers, and the tasks of inputs that fetch."""

"""What each feature costs, beside the plain intake job."""

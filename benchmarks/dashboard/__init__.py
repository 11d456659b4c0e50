"""The dashboard in Chromium, in front of a large journal and a busy pipeline."""

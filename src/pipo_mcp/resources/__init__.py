"""What an agent can read by URI: pipeline sources, schemas and the manual."""

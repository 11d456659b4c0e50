"""How soon diagnostics follow an edit, in the builder and in the language server."""

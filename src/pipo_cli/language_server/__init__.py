"""`pipo lsp`: the Language Server Protocol, spoken for `pipo_lang.assisting`. It runs asyncio."""

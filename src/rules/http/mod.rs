//! Rules for MCP over Streamable HTTP.

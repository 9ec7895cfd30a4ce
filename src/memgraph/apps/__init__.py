"""The programs over a `Memory`: the command, the server and hub, MCP, and the hosts' installers."""

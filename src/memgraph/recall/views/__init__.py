"""What the hub's pages show. These shapes follow the pages, and are no part of the interface."""

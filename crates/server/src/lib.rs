//! lair's HTTP and WebSocket server.

//! lair's model providers: wire dialects, stream framing and retries.

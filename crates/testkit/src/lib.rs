//! A scripted model server and fixtures for lair's tests.

//! JavaScript and TypeScript in the sandbox.

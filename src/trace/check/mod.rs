//! What must hold in any trace. It shares no logic with the engine.

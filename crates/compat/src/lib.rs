//! Other programs' protocols, each a translation of the server's sessions: DraCode, Classmate, the AI SDK and Hex AI.

mod ai_sdk;
mod classmate;
mod dracode;
mod exec;
mod ui;

use lair_server::{Protocols, Routes};

pub fn protocols() -> Protocols {
    Protocols {
        private: Routes::new().merge(ai_sdk::routes()).merge(classmate::routes()).merge(dracode::routes()),
        public: Routes::new().merge(classmate::public_routes()).merge(exec::public_routes()),
    }
}

//! Where irstep keeps files that it can make again.

use std::path::PathBuf;

use etcetera::BaseStrategy;

pub fn cache_folder() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?.cache_dir();
    base.is_absolute().then(|| base.join("irstep"))
}

//! `report`: causes. The logs are invented and model-labelled, but for those in `examples/` and `tests/fixtures/`.

mod chronic;
mod etcd;
mod facts;
mod invariance;
mod kubelet;
mod logs;
mod processes;
mod requests;

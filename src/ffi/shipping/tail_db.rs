//! The database in which a tail input keeps its offsets, read through the host's own SQLite.

use super::rotations::{Marker, Position};
use crate::ffi::guard::string;
use crate::ffi::inputs::Host;
use crate::ffi::sys::{DatabaseApi, Opaque};
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

type Row = HashMap<String, String>;

pub struct TailDb {
    api: &'static DatabaseApi,
    handle: Opaque,
}

impl TailDb {
    /// `None` if there is no such file. If tail has it open, the host shares that connection.
    pub fn open(path: &Path, host: Host) -> Option<Self> {
        let api = DatabaseApi::get().filter(|_| path.is_file())?;
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: the config is alive, and the host copies the strings.
        let handle = unsafe { (api.flb_sqldb_open)(path.as_ptr(), c"klog".as_ptr(), host.config) };
        (!handle.is_null()).then(|| Self { api, handle })
    }

    /// How far tail has read each file.
    pub fn positions(&self) -> Vec<Position> {
        self.query(c"SELECT * FROM in_tail_files;").iter().filter_map(position_of).collect()
    }

    /// Makes tail read a file with this inode from its start.
    pub fn forget(&self, inode: u64) {
        if let Ok(statement) = CString::new(format!("DELETE FROM in_tail_files WHERE inode = {};", inode as i64)) {
            self.query(&statement);
        }
    }

    /// The host logs any error.
    fn query(&self, statement: &CStr) -> Vec<Row> {
        let mut rows = Vec::<Row>::new();
        // SAFETY: the database is open, and `add_row` gets the vector only during this call.
        unsafe { (self.api.flb_sqldb_query)(self.handle, statement.as_ptr(), add_row, (&raw mut rows).cast()) };
        rows
    }
}

impl Drop for TailDb {
    fn drop(&mut self) {
        // SAFETY: the handle came from `flb_sqldb_open`, and is not used again.
        unsafe { (self.api.flb_sqldb_close)(self.handle) };
    }
}

unsafe extern "C" fn add_row(
    rows: Opaque,
    count: c_int,
    values: *const *const c_char,
    names: *const *const c_char,
) -> c_int {
    // SAFETY: `rows` is the vector of `query`. SQLite gives `count` names and values, each null or a C string.
    unsafe {
        let column = |index| string(*names.add(index)).zip(string(*values.add(index)));
        (*rows.cast::<Vec<Row>>()).push((0..count as usize).filter_map(column).collect());
    }
    0
}

fn position_of(row: &Row) -> Option<Position> {
    let number = |column: &str| row.get(column)?.parse::<i64>().ok();
    // Fluent Bit 4 and earlier have no marker.
    let marker = number("offset_marker").zip(number("offset_marker_size")).filter(|(_, length)| *length > 0);
    Some(Position {
        path: row.get("name")?.into(),
        inode: number("inode")? as u64,
        offset: number("offset")?.try_into().ok()?,
        found_at: number("created")?,
        is_rotated: number("rotated") == Some(1),
        marker: marker.map(|(hash, length)| Marker { hash: hash as u64, length: length as u64 }),
    })
}

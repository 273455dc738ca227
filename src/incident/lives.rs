//! Each process's lives, and the downtimes between them.

use super::findings::End;
use super::logs::{GAP_MS, Logs, MAX_PAUSE_MS, Process, Run, Track};
use super::series::Cell;
use super::topology::Place;
use crate::event::Cause;
use crate::facts::{API_SERVER, ETCD, ExitKind, Lifecycle, Sign, Span, Target};

/// A process announces itself, and begins to serve, within this long. The API server waits 20 s for etcd.
pub const START_MS: i64 = 60_000;
/// A process that ends this soon after it began to serve has not recovered.
const RECOVERED_MS: i64 = 20_000;
/// The lines of one death, the process's own and systemd's, are this close together.
const DYING_MS: i64 = 3000;
/// An orderly stop takes at most this long: the API server's requests time out after a minute.
const STOPPING_MS: i64 = 70_000;
/// A client that backs off tries again within this long. It is gRPC's longest wait.
pub const RETRY_MS: i64 = 120_000;

/// One run of a process.
#[derive(Clone, Debug)]
pub struct Life<'a> {
    pub process: usize,
    pub span: Span,
    pub start: Option<Run<'a>>,
    pub ready: Option<i64>,
    pub end: End,
    /// The line of its stop or its exit.
    pub last_words: Option<Run<'a>>,
    /// It is the first in its log.
    pub is_first: bool,
}

impl Life<'_> {
    /// Whether it exited, and was not asked to.
    pub fn has_exited(&self) -> bool {
        !matches!(self.end, End::Running | End::Stopped | End::Unknown)
    }

    fn has_recovered(&self) -> bool {
        match (self.start, self.ready) {
            _ if self.end == End::Running => true,
            (_, Some(ready)) => self.span.to - ready >= RECOVERED_MS,
            (Some(_), None) => self.span.length() >= START_MS,
            (None, None) => false,
        }
    }
}

/// From the end of a process until it ran well again, with every failed attempt in between.
#[derive(Clone, Debug)]
pub struct Downtime<'a> {
    pub process: usize,
    pub span: Span,
    /// The life that ended, and then the attempts.
    pub ends: Vec<Life<'a>>,
    /// The start that ended the downtime.
    pub recovery: Option<Life<'a>>,
    /// Other processes' failures to reach it.
    pub complaints: Vec<Run<'a>>,
}

impl Downtime<'_> {
    pub fn has_restarted(&self) -> bool {
        self.recovery.is_some() || self.ends.len() > 1
    }

    pub fn is_selected(&self) -> bool {
        let lines = self
            .ends
            .iter()
            .filter_map(|life| life.last_words)
            .chain(self.recovery.as_ref().and_then(|life| life.start));
        lines.chain(self.complaints.iter().copied()).any(|run| run.cell.is_selected)
    }
}

/// The lives of all the processes, each process's in the order of time.
pub fn lives<'a>(logs: &'a Logs<'a>) -> Vec<Life<'a>> {
    let mut tracks = vec![Vec::new(); logs.processes.len()];
    logs.tracks
        .iter()
        .filter(|track| matches!(track.key.sign, Sign::Life(_)))
        .for_each(|track| tracks[track.process].push(track));
    tracks.iter().enumerate().flat_map(|(number, tracks)| lives_of(number, &logs.processes[number], tracks)).collect()
}

/// The points in a process's life, in order. A bucket with several gives its first and its last.
fn points<'a>(tracks: &[&'a Track<'a>]) -> Vec<(Lifecycle, Run<'a>)> {
    // Several programs announce themselves when k3s starts, and systemd announces it too. One of them stands for all.
    let starts = tracks.iter().filter(|track| track.key.sign == Sign::Life(Lifecycle::Start));
    let rank = |name: &&str| (*name != API_SERVER, *name != ETCD, name.is_empty());
    let announcer = starts.map(|track| track.key.subject.as_str()).min_by_key(|name| (rank(name), *name));
    let mut points = Vec::new();
    for track in tracks {
        let Sign::Life(point) = track.key.sign else { continue };
        if point == Lifecycle::Start && Some(track.key.subject.as_str()) != announcer {
            continue;
        }
        for cell in &track.cells {
            let at = |time, count| (point, Run { track, cell: Cell { span: Span::at(time), count, ..*cell } });
            if cell.span.length() > DYING_MS {
                points.extend([at(cell.span.from, cell.count.saturating_sub(1)), at(cell.span.to, 1)]);
            } else {
                points.push(at(cell.span.from, cell.count));
            }
        }
    }
    points.sort_by_key(|(point, run)| (run.span().from, *point));
    put_exits_last_in_their_second(&mut points);
    points
}

/// A journal's text has whole seconds, so systemd's line of an exit seems to come before the process's own lines of
/// that second. It is moved to just after them.
fn put_exits_last_in_their_second(points: &mut [(Lifecycle, Run)]) {
    let second = |run: &Run| run.span().from.div_euclid(1000);
    for points in points.chunk_by_mut(|(_, one), (_, other)| second(one) == second(other)) {
        let is_early = |(point, run): &(Lifecycle, Run)| {
            *point == Lifecycle::Exit(ExitKind::Status) && run.span().from.rem_euclid(1000) == 0
        };
        if let Some(at) = points.iter().position(is_early) {
            points[at].1.cell.span = points[points.len() - 1].1.span();
            points[at..].rotate_left(1);
        }
    }
}

fn lives_of<'a>(number: usize, process: &Process, tracks: &[&'a Track<'a>]) -> Vec<Life<'a>> {
    let mut lives: Vec<Life> = Vec::new();
    let new = |from| Life {
        process: number,
        span: Span::at(from),
        start: None,
        ready: None,
        end: End::Running,
        last_words: None,
        is_first: false,
    };
    let points = points(tracks);
    let first_point = points.first().map(|(point, run)| (*point, run.span().from));
    let first_entry = process.span.map(|span| span.from);
    let ran_before = match first_point {
        Some((Lifecycle::Start, time)) => process.coverage.is_some_and(|span| span.from < time - START_MS),
        _ => true,
    };
    lives
        .extend(first_entry.into_iter().chain(first_point.map(|(_, time)| time)).min().filter(|_| ran_before).map(new));
    for (point, run) in points {
        let time = run.span().from;
        let running = lives.last_mut().filter(|life| life.end == End::Running);
        match (point, running) {
            // etcd 3.4 can announce itself twice.
            (Lifecycle::Start, Some(life)) if life.start.is_some() && time - life.span.from < 1000 => {}
            (Lifecycle::Start, running) => {
                if let Some(life) = running {
                    life.span.to = time;
                    life.end = End::Unknown;
                }
                lives.push(Life { start: Some(run), ..new(time) });
            }
            (Lifecycle::Ready, Some(life)) => life.ready = life.ready.or(Some(time)),
            (Lifecycle::Ready, None) => lives.push(Life { ready: Some(time), ..new(time) }),
            (_, Some(life)) => end(life, point, run),
            (_, None) => match lives.last_mut() {
                Some(life) if is_same_end(life, point, &run) => amend(life, point, run),
                _ => {
                    let mut life = new(time);
                    end(&mut life, point, run);
                    lives.push(life);
                }
            },
        }
    }
    if let Some((life, span)) = lives.last_mut().filter(|life| life.end == End::Running).zip(process.span) {
        life.span.to = span.to.max(life.span.from);
    }
    lives.iter_mut().take(1).for_each(|life| life.is_first = true);
    lives
}

fn end<'a>(life: &mut Life<'a>, point: Lifecycle, run: Run<'a>) {
    life.span.to = run.span().from;
    life.last_words = Some(run);
    let is_starting = life.start.is_some() && life.ready.is_none() && life.span.length() < START_MS;
    life.end = match point {
        Lifecycle::Exit(ExitKind::Crash) => End::Crash,
        Lifecycle::Exit(ExitKind::Killed) => End::Killed,
        Lifecycle::Exit(ExitKind::LostLease) => End::LostLease,
        Lifecycle::Exit(kind) if is_starting || kind == ExitKind::StartFailed => End::StartFailed,
        Lifecycle::Exit(_) if matches!(run.key().cause, Some(Cause::BadConfig | Cause::StartFailed)) => {
            End::StartFailed
        }
        Lifecycle::Exit(_) => End::Fatal,
        _ => End::Stopped,
    };
}

/// Whether a line after the end of `life` is one more of that end, and not that of a new attempt.
fn is_same_end(life: &Life, point: Lifecycle, run: &Run) -> bool {
    let since = run.span().from - life.span.to;
    let is_same_line = life.last_words.is_some_and(|last| std::ptr::eq(last.track, run.track));
    match point {
        Lifecycle::Stop => since <= STOPPING_MS,
        // A process that is stopping gives up its lease, and may be killed for taking too long.
        Lifecycle::Exit(ExitKind::LostLease | ExitKind::Status | ExitKind::Killed) if life.end == End::Stopped => {
            since <= STOPPING_MS + GAP_MS * 2 && run.key().cause.is_none()
        }
        Lifecycle::Exit(ExitKind::Fatal) if life.end == End::Stopped => since <= DYING_MS && run.key().cause.is_none(),
        _ => life.has_exited() && since <= DYING_MS && !is_same_line,
    }
}

/// Of the lines of one death, the first that states a cause is kept.
fn amend<'a>(life: &mut Life<'a>, point: Lifecycle, run: Run<'a>) {
    let states_cause = |run: &Run| run.key().cause.is_some_and(|cause| cause != Cause::Crash);
    let is_wordless = |run: &Run| run.key().sign == Sign::Life(Lifecycle::Exit(ExitKind::Status));
    let is_better = |last: Run| !states_cause(&last) && (states_cause(&run) || is_wordless(&last));
    if life.has_exited() && point != Lifecycle::Stop && life.last_words.is_none_or(is_better) {
        end(life, point, run);
    }
}

/// The downtimes of all the processes. Each takes its complaints out of `runs`, and they give an unlogged end its time.
pub fn downtimes<'a>(logs: &Logs<'a>, lives: &mut [Life<'a>], runs: &mut Vec<Run<'a>>) -> Vec<Downtime<'a>> {
    let mut complaints: Vec<_> = runs.extract_if(.., |run| is_complaint(run)).map(Some).collect();
    complaints.sort_by_key(|run| run.map(|run| run.span()));
    let starts: Vec<_> = complaints.iter().flatten().map(|run| run.span().from).collect();
    let starting_in =
        |span: Span| starts.partition_point(|time| *time < span.from)..starts.partition_point(|time| *time <= span.to);
    let mut downtimes: Vec<Downtime> = Vec::new();
    for life in lives {
        let process = &logs.processes[life.process];
        if life.end == End::Unknown {
            let earlier = complaints[starting_in(Span { from: life.ready.unwrap_or(life.span.from), ..life.span })]
                .iter()
                .flatten();
            for run in earlier.rev().filter(|run| is_about(run, process)) {
                if run.span().to >= life.span.to - GAP_MS {
                    life.span.to = run.span().from;
                }
            }
        }
        let open = downtimes.last_mut().filter(|last| last.process == life.process && last.recovery.is_none());
        match open.filter(|open| {
            life.start.is_some() || life.ready.is_some() || life.span.from - open.span.to <= MAX_PAUSE_MS
        }) {
            Some(open) if !life.has_recovered() => {
                open.span.to = life.span.to;
                open.ends.push(life.clone());
                continue;
            }
            Some(open) => {
                open.span.to = life.ready.unwrap_or(life.span.from);
                open.recovery = Some(life.clone());
            }
            None => {}
        }
        if life.end != End::Running {
            let ends = vec![life.clone()];
            downtimes.push(Downtime {
                process: life.process,
                span: Span::at(life.span.to),
                ends,
                recovery: None,
                complaints: Vec::new(),
            });
        }
    }
    for downtime in &mut downtimes {
        let process = &logs.processes[downtime.process];
        for slot in &mut complaints[starting_in(downtime.span.widened(DYING_MS, 0)).start..] {
            let Some(run) = *slot else { continue };
            let is_open = downtime.recovery.is_none();
            if run.span().from > downtime.span.to + if is_open { RETRY_MS } else { GAP_MS } {
                break;
            }
            if is_about(&run, process) && (is_open || run.span().to <= downtime.span.to + RETRY_MS) {
                downtime.complaints.extend(slot.take());
                if is_open {
                    downtime.span.to = downtime.span.to.max(run.span().to);
                }
            }
        }
    }
    runs.extend(complaints.into_iter().flatten());
    downtimes
}

/// Whether it is a failure to connect to a part of the control plane.
pub fn is_complaint(run: &Run) -> bool {
    matches!(run.key().sign, Sign::Refused | Sign::Unreachable | Sign::Disconnected)
}

/// Whether the process may be the one that could not be reached.
pub fn is_about(run: &Run, process: &Process) -> bool {
    let peer = run.track.peer;
    match run.key().target {
        Some(Target::ApiServer) => process.is_api_server() && !peer.differs(process.place),
        Some(Target::Etcd) => process.is_etcd && (peer == process.place || peer == Place::Unknown),
        Some(Target::Peer) => process.is_etcd && peer == process.place,
        None => false,
    }
}

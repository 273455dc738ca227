//! The report as one page, with no script and nothing to fetch. All log text goes through `escape`.

use super::summary::{Bucket, Summary};
use super::tally::{Request, Step};
use super::words::{self, Table, duration};
use crate::cli::printable;

const STYLE: &str = include_str!("page.css");

pub fn page(summary: &Summary) -> String {
    let stalls = each(&summary.stalls, |stall| {
        let (what, failed) = words::stall(summary, stall);
        format!("<p class=stall><b>{}</b><br>{}</p>", escape(&what), escape(&failed.unwrap_or_default()))
    });
    let hint = each(words::no_requests(summary), |hint| format!("<p class=note>{hint}</p>"));
    let tables = each(&[words::latency(summary), words::errors(summary), words::webhooks(summary)], table);
    let slowest = match each(&summary.slowest, waterfall) {
        none if none.is_empty() => none,
        requests => format!("<h2>Slowest requests</h2>{requests}"),
    };
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>Control-plane log report</title>\n<style>\n{STYLE}</style>\n\
         <main><h1>Control-plane log report</h1>\n<p>{}</p>\n{hint}{stalls}{}{}{tables}{slowest}</main></html>\n",
        escape(&words::overview(summary)),
        timeline(summary),
        time_spent(summary),
    )
}

fn each<T>(items: impl IntoIterator<Item = T>, render: impl FnMut(T) -> String) -> String {
    items.into_iter().map(render).map(|html| html + "\n").filter(|html| html.len() > 1).collect()
}

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

fn timeline(summary: &Summary) -> String {
    let buckets = &summary.timeline;
    if buckets.is_empty() {
        return String::new();
    }
    let chart = |label: &str, class: &str, count: fn(&Bucket) -> u64| {
        let peak = buckets.iter().map(count).max().unwrap_or(0);
        let bars = each(buckets, |bucket| {
            let height = if count(bucket) == 0 { 0.0 } else { (100.0 * count(bucket) as f64 / peak as f64).max(3.0) };
            let time = words::clock(summary, bucket.start);
            format!("<div title=\"{time}: {}\"><i class={class} style=height:{height:.1}%></i></div>", count(bucket))
        });
        format!("<p class=note>{label}, peak {peak}</p><div class=chart>{bars}</div>")
    };
    let ticks = each(buckets.chunks(buckets.len().div_ceil(6)), |part| {
        format!("<span style=flex:{}>{}</span>", part.len(), words::clock(summary, part[0].start))
    });
    format!(
        "<h2>Timeline <small>{} s a bar, UTC</small></h2>{}{}<div class=axis>{ticks}</div>\n",
        summary.bucket_seconds,
        chart("Slow requests in flight", "storage", |bucket| bucket.slow_requests),
        chart("Failures", "failed", |bucket| bucket.failures),
    )
}

fn time_spent(summary: &Summary) -> String {
    if summary.slow_requests == 0 {
        return String::new();
    }
    let parts = summary.time_spent.parts();
    let bar = each(parts, |(name, _, share)| format!("<i class={name} style=width:{:.2}%></i>", share * 100.0));
    let legend = each(parts, |(name, ms, share)| {
        format!("<span><i class={name}></i>{name} {:.0}% ({})</span>", share * 100.0, duration(ms))
    });
    format!("<h2>Where the time went</h2><div class=split>{bar}</div><p class=legend>{legend}</p>\n")
}

fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let class = |heading: &str| if heading.starts_with('>') { " class=number" } else { "" };
    let head = each(table.headings, |heading| format!("<th{}>{}", class(heading), heading.trim_start_matches('>')));
    let cells = |row: &Vec<String>| {
        each(row.iter().zip(table.headings), |(text, heading)| format!("<td{}>{}", class(heading), escape(text)))
    };
    format!(
        "<h2>{}</h2><div class=scroll><table><tr>{head}{}</table></div>",
        table.title,
        each(&table.rows, |row| format!("<tr>{}", cells(row)))
    )
}

fn waterfall(request: &Request) -> String {
    let percent = |ms: f64| 100.0 * ms / request.latency_ms.max(f64::MIN_POSITIVE);
    let row = |name: &str, depth: u32, class: &str, (from, to): (f64, f64)| {
        format!(
            "<div class=step><span style=padding-left:{}em>{}</span>\
             <div><i class={class} style=\"left:{:.2}%;width:{:.2}%\"></i></div><span class=number>{}</span></div>",
            depth.min(8),
            escape(name),
            percent(from),
            percent(to - from),
            duration(to - from),
        )
    };
    let steps = each(&request.steps, |Step { name, depth, start_ms, end_ms, error }| {
        row(name, depth + 1, if error.is_empty() { "span" } else { "failed" }, (*start_ms, *end_ms))
    });
    let facts = [
        ("ended", &request.time),
        ("time in", &request.bottleneck),
        ("client", &request.client),
        ("user agent", &request.user_agent),
        ("audit id", &request.audit_id),
    ];
    let facts: Vec<_> = facts
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name} {}", escape(value)))
        .collect();
    let error = each(Some(&request.error_class).filter(|class| !class.is_empty()), |class| {
        format!("<p class=error><b>{}</b> {}</p>", escape(class), escape(&request.error))
    });
    format!(
        "<section><h3>{} <small>{}</small></h3><p class=note>{}</p>{}{steps}{error}</section>",
        escape(&request.operation),
        escape(&request.object),
        facts.join(" · "),
        row("request", 0, "unexplained", (0.0, request.latency_ms)),
    )
}

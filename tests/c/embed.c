/* Embeds the engine through its C API, as another host would. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "klog_filter.h"

struct received { char tag[16]; uint8_t events[4096]; size_t length; };

static void receive(void *user, const char *tag, size_t tag_len, const uint8_t *events, size_t events_len) {
    struct received *received = user;
    assert(events_len <= sizeof received->events);
    snprintf(received->tag, sizeof received->tag, "%.*s", (int)tag_len, tag);
    memcpy(received->events, events, received->length = events_len);
}

/* Sends [0, {"log": line}]. */
static struct received send(klog_engine *engine, const char *line, uint64_t now_ms) {
    uint8_t event[300] = {0x92, 0, 0x81, 0xa3, 'l', 'o', 'g', 0xd9, (uint8_t)strlen(line)};
    struct received received = {0};
    memcpy(event + 9, line, strlen(line));
    int status = klog_engine_process(engine, "kube", 4, event, 9 + strlen(line), now_ms, receive, &received);
    assert(status == KLOG_OK);
    return received;
}

static struct received flush(klog_engine *engine, uint64_t now_ms, bool everything) {
    struct received received = {0};
    int status = klog_engine_flush(engine, now_ms, everything, receive, &received);
    assert(status == KLOG_OK);
    return received;
}

static bool has(struct received received, const char *text) {
    return !strcmp(received.tag, "kube") && memmem(received.events, received.length, text, strlen(text));
}

int main(void) {
    const char *head = "I0511 05:40:09.000001       1 a.go:7] Trace[1]: \"Get\" (11-May-2026 05:40:08.400) (total time: 600ms):";
    assert(!strcmp(klog_last_error(), ""));
    assert(!klog_engine_new(&(klog_option){"hold", "some"}, 1) && strstr(klog_last_error(), "\"some\" for hold"));
    assert(!klog_engine_new(&(klog_option){"hold", NULL}, 1) && !klog_engine_new(NULL, 1));
    assert(klog_engine_flush(NULL, 0, true, receive, NULL) == KLOG_ERROR && strstr(klog_last_error(), "NULL"));
    klog_engine_free(NULL);
    klog_engine_free(klog_engine_new(NULL, 0));

    klog_engine *engine = klog_engine_new(&(klog_option){"flush_timeout_ms", "500"}, 1);
    assert(klog_engine_process(engine, NULL, 0, NULL, 5, 0, receive, NULL) == KLOG_ERROR);
    assert(klog_engine_process(engine, NULL, 0, NULL, 0, 0, receive, NULL) == KLOG_OK);
    assert(send(engine, "not klog", 0).length == 17);

    assert(send(engine, head, 0).length == 0);
    struct received whole = send(engine, "Trace[1]: [600.5ms] [600.5ms] END", 10);
    assert(has(whole, "latency_ms") && !has(whole, "incomplete"));

    send(engine, head, 100);
    assert(flush(engine, 599, false).length == 0 && has(flush(engine, 600, false), "incomplete"));
    send(engine, head, 700);
    assert(has(flush(engine, 700, true), "incomplete"));
    klog_engine_free(engine);
    puts("ok");
}

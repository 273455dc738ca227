/* A stand-in for Fluent Bit: loads the plugin, and offers the part of the host's ABI that the plugin uses.
 *
 *     host PLUGIN [KEY=VALUE...] [+FLAG...] < calls > events
 *
 * A call is a tag and a chunk, each after its length as four little-endian bytes. The end of the input is a shutdown.
 * The plugin runs on a 24 KB stack above a guard page, since the real host may call it on a coroutine that small.
 *
 *     +processor     the filter is a processor         +old-map     config map entries have 96 bytes, not 104
 *     +odd-layout    the instance has another layout   +no-map      their size cannot be measured
 *     +no-input      no input can be created           +threaded    the input has a thread of its own
 *     +paused        the input is paused               +quiet       the log level is "error"
 *     +refusing      the input refuses records, and does not say so beforehand
 *     +odd-input     inputs have another layout        +odd-map     the host's copy of an entry has no description
 *     +early-stop    the shutdown begins in the middle of the first delivery
 *     +dies          the host is killed when the first filter call returns, or with +dies-second the second
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "host: failed: %s\n", #condition), abort()))
#define STACK (24 * 1024)

struct list { struct list *previous, *next; };
struct property { const char *key, *value; struct list node; };

struct filter_plugin {
    int event_type, flags;
    const char *name, *description, *config_map;
    void *pre_run;
    int (*init)(void *instance, void *config, void *data);
    int (*filter)(const void *chunk, size_t length, const char *tag, int tag_length, void **out, size_t *out_length,
                  void *instance, void *input, void *context, void *config);
    int (*exit)(void *context, void *config);
    void *later_fields[3];
};

struct input_plugin {
    void *before_init[6];
    int (*init)(void *input, void *config, void *data);
    void *before_pause[5];
    void (*pause)(void *context, void *config);
};

struct storage { int type; void *stream, *store; };
struct collector { int (*collect)(void *, void *, void *); void *input; struct list node; };

struct input {
    char name[32];
    void *context;
    struct storage *storage;
    int storage_type;
    size_t used, total, limit;
    int memory_status, storage_status;
    void *data, *config_map;
    struct list node, direct_routes, routes, properties, collectors, chunks;
    struct collector collector;
};

static struct { struct list inputs, filters; char rest[256]; } host_config;

static struct {
    int event_type, id, log_level, suppress;
    char name[32];
    void *alias, *match, *match_regex, *parent_processor, *context, *data, *plugin;
    struct list properties;
    void *config_map;
    struct list node;
    void *cmt;
} instance = {.log_level = 3, .name = "klog.0", .cmt = &instance};

static struct filter_plugin plugin;
static struct input_plugin *input_plugin;
static struct property properties[32];
static char **arguments;
/* The first is the user's. */
static struct input inputs[4];
static int input_count;
static void *context, *input_context, *timer_data;
static void (*timer)(void *config, void *data);

/* Counted by allocator.c, where that is linked in. */
size_t allocations;
static size_t allocations_in_last_call;

static int flag(const char *name) {
    for (char **argument = arguments; *argument; argument++)
        if (**argument == '+' && !strcmp(*argument + 1, name)) return 1;
    return 0;
}

static void list_init(struct list *head) { head->next = head->previous = head; }
static void list_add(struct list *head, struct list *node) {
    *node = (struct list){head->previous, head};
    head->previous = head->previous->next = node;
}

static struct input *new_input(const char *plugin_name, void *data) {
    static struct storage memory = {.type = 1};
    CHECK(input_count < 4);
    struct input *input = &inputs[input_count];
    *input = (struct input){.storage = &memory, .storage_type = 1, .memory_status = 1, .storage_status = 1, .data = data};
    snprintf(input->name, sizeof input->name, "%s.%d", plugin_name, input_count++);
    for (struct list *list = &input->direct_routes; list <= &input->chunks && !flag("odd-input"); list++) list_init(list);
    list_add(&host_config.inputs, &input->node);
    return input;
}

static size_t entry_size(void) { return flag("old-map") ? 96 : 104; }

static void on_small_stack(void (*work)(void)) {
    static ucontext_t caller, callee;
    static char *stack;
    size_t page = (size_t)getpagesize();
    if (!stack) {
        stack = mmap(NULL, page + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(stack != MAP_FAILED && mprotect(stack, page, PROT_NONE) == 0);
    }
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack + page, .ss_size = STACK};
    callee.uc_link = &caller;
    makecontext(&callee, work, 0);
    swapcontext(&caller, &callee);
}

static void run_filter(const char *tag, size_t tag_length, const void *chunk, size_t length, void *input) {
    void *out = NULL;
    size_t out_length = 0, before = allocations;
    int result = plugin.filter(chunk, length, tag, (int)tag_length, &out, &out_length, &instance, input, context, NULL);
    allocations_in_last_call = allocations - before;
    static int calls;
    if (flag("dies") || (flag("dies-second") && ++calls == 2)) raise(SIGKILL);
    CHECK(result == 1 || (result == 2 && !out));
    if (result == 2 || out_length) fwrite(result == 2 ? chunk : out, 1, result == 2 ? length : out_length, stdout);
    fflush(stdout);
    free(out);
}

/* What the plugin looks up. */

const char *flb_filter_get_property(const char *key, void *filter) {
    for (struct property *property = properties; property->key; property++)
        if (!strcasecmp(property->key, key)) return property->value;
    return NULL;
}
const char *flb_filter_name(void *filter) { return instance.name; }
void flb_filter_set_context(void *filter, void *value) {
    context = *(flag("odd-layout") ? &instance.parent_processor : &instance.context) = value;
}
void flb_log_print(int level, const char *file, int line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    CHECK(!strcmp(format, "%s"));
    fputs(va_arg(values, const char *), stderr);
    fputc('\n', stderr);
    va_end(values);
}
struct list *flb_config_map_create(void *config, const char *map) {
    if (flag("no-map")) return NULL;
    struct list *head = malloc(sizeof *head);
    char *entry = malloc(entry_size());
    memcpy(entry, map, entry_size());
    if (flag("odd-map")) memset(entry, 0, entry_size());
    head->next = (struct list *)(entry + entry_size()) - 1;
    return head;
}
void flb_config_map_destroy(struct list *head) { free((char *)(head->next + 1) - entry_size()), free(head); }
void *flb_sched_ctx_get(void) { return &timer; }
int flb_sched_timer_cb_create(void *scheduler, int type, int ms, void (*callback)(void *, void *), void *data, void *out) {
    timer = callback, timer_data = data;
    return 0;
}
int flb_plugin_load_router(char *path, void *config) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    input_plugin = library ? dlsym(library, "in_klog_flush_plugin") : NULL;
    return input_plugin ? 0 : -1;
}
void *flb_input_new(void *config, const char *name, void *data, int public_only) {
    return flag("no-input") || !input_plugin ? NULL : new_input(name, data);
}
const char *flb_input_name(struct input *input) { return input->name; }
void flb_input_set_context(struct input *input, void *value) { input_context = input->context = value; }
int flb_input_set_collector_time(struct input *input, int (*collect)(void *, void *, void *), long s, long ns, void *config) {
    input->collector = (struct collector){.collect = collect, .input = input};
    if (!flag("odd-input")) list_add(&input->collectors, &input->collector.node);
    return 0;
}
int flb_router_match(const char *tag, int tag_length, const char *match, void *regex) { return 1; }
int flb_input_set_property(void *input, const char *key, const char *value) { return 0; }
int flb_input_instance_init(struct input *input, void *config) { return input_plugin->init(input, config, input->data); }
void *cio_create(void *options) { return &host_config; }
int flb_storage_input_create(void *store, void *input) { return 0; }
void *flb_engine_evl_get(void) { return &timer; }
void *flb_input_event_loop_get(void *input) { return flag("threaded") && input == inputs ? input : flb_engine_evl_get(); }
int flb_engine_flush(void *config, void *input) { return 0; }
int flb_input_log_append_skip_processor_stages(void *input, size_t stage, const char *tag, size_t tag_length,
                                               const void *chunk, size_t length) {
    CHECK(input != inputs || !flag("threaded"));
    if (input == inputs && (flag("paused") || flag("refusing"))) return fputs("host: refused\n", stderr), -1;
    if (flag("early-stop")) input_plugin->pause(input_context, NULL);
    run_filter(tag, tag_length, chunk, length, input);
    return 0;
}
int flb_input_log_append_records(void *input, size_t records, const char *tag, size_t tag_length, const void *chunk,
                                 size_t length) {
    return flb_input_log_append_skip_processor_stages(input, 0, tag, tag_length, chunk, length);
}
uint64_t cfl_time_now(void) { return 0; }
void *cmt_counter_create(void *cmt, char *space, char *subsystem, char *name, char *help, int count, char **keys) {
    return name;
}
int cmt_counter_add(void *counter, uint64_t time, double amount, int count, char **values) {
    char line[256];
    snprintf(line, sizeof line, "host: %s %s +%ld\n", (char *)counter, values[count - 1], (long)amount);
    return fputs(line, stderr), 0;
}

/* The host's own life. */

static int is_in_config_map(const char *key) {
    for (const char *entry = plugin.config_map; *(const char *const *)(entry + 8); entry += entry_size())
        if (!strcasecmp(*(const char *const *)(entry + 8), key)) return 1;
    return 0;
}

static void configure(void) {
    struct list *head = &instance.properties;
    struct property *property = properties;
    head->next = head->previous = head;
    for (char **argument = arguments; *argument; argument++) {
        char *value = strchr(*argument, '=');
        if (!value) continue;
        *value = '\0';
        if (plugin.config_map && !is_in_config_map(*argument)) fprintf(stderr, "host: unknown key %s\n", *argument), exit(1);
        *property = (struct property){*argument, value + 1, {head->previous, head}};
        head->previous = head->previous->next = &property++->node;
    }
    list_init(&host_config.inputs), list_init(&host_config.filters);
    list_add(&host_config.filters, &instance.node);
    new_input("tail", NULL)->memory_status = !flag("paused");
    instance.plugin = flag("odd-layout") ? NULL : &plugin;
    instance.parent_processor = flag("processor") ? &plugin : NULL;
    instance.log_level = flag("quiet") ? 1 : 3;
}

static int read_all(void *buffer, size_t length) {
    for (ssize_t got; length; buffer = (char *)buffer + got, length -= (size_t)got)
        if ((got = read(0, buffer, length)) <= 0) return 0;
    return 1;
}

static struct { char *bytes; uint32_t length; } call[2];

static void filter_call(void) { run_filter(call[0].bytes, call[0].length, call[1].bytes, call[1].length, inputs); }
static void tick(void) {
    timer(NULL, timer_data);
    if (flag("paused")) fputs("host: tick\n", stderr);
}

static int next_call(void) {
    while (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 10) == 0)
        if (timer) on_small_stack(tick);
    for (int part = 0; part < 2; part++) {
        if (!read_all(&call[part].length, 4)) return 0;
        CHECK((call[part].bytes = malloc(call[part].length)) && read_all(call[part].bytes, call[part].length));
    }
    on_small_stack(filter_call);
    free(call[0].bytes), free(call[1].bytes);
    return 1;
}

int main(int count, char **given) {
    CHECK(count > 1);
    arguments = given + 2;
    signal(SIGXFSZ, SIG_IGN);
    void *library = dlopen(given[1], RTLD_NOW);
    CHECK(library && dlsym(library, "filter_klog_plugin"));
    plugin = *(struct filter_plugin *)dlsym(library, "filter_klog_plugin");
    CHECK(!strcmp(plugin.name, "klog") && (plugin.config_map == NULL) == (flag("no-map") || flag("odd-map")));
    configure();
    if (plugin.init(&instance, &host_config, NULL)) return 1;

    /* An inactive processor is called with no context. */
    CHECK(plugin.filter("\xc0", 1, "", 0, NULL, NULL, &instance, NULL, NULL, NULL) == 2);
    while (next_call()) {}
    fprintf(stderr, "host: %zu allocations in the last call\n", allocations_in_last_call);

    for (int round = 0; round < 2 && input_context && !flag("early-stop"); round++) input_plugin->pause(input_context, NULL);
    return plugin.exit(context, NULL);
}

//! The API server's answers, and its own trouble with a request.

rules! {
    "invalid-object" => Invalid, Origin;
        phrases ["\" is invalid:"]
        matches [r#"Deployment.apps "web" is invalid: spec.volumes[0].name: Not found: "data""#]
        misses [r#"clusterroles " is invalid: x" already exists"#]
    "handler-timeout" => HandlerTimeout, Cause;
        phrases ["http: Handler timeout"]
        matches ["apiserver was unable to write a JSON response: http: Handler timeout"]
        misses ["http: Handler started"]
    "after-timeout" => HandlerTimeout, Wrapper;
        phrases ["post-timeout activity", "timeout or abort while handling"]
        matches [
            r#"post-timeout activity - time-elapsed: 3ms, GET "/api/v1/namespaces/a/pods/connection refused" result: <nil>"#,
            r#"timeout or abort while handling: method=GET URI="/api/v1/pods?timeout=4s""#,
        ]
        misses ["FinishRequest: post-timeout activity - time-elapsed: 1µs, panicked: false, err: context canceled"]
    "aggregated-api" => Unavailable, Wrapper, AggregatedApi;
        phrases ["failing or missing response from", "stale GroupVersion discovery",
            "could not get list of group versions", "no RequestInfo found in the context",
            "failed to retrieve openAPI spec", "error trying to reach service"]
        matches [
            "v1beta1.metrics.k8s.io failed with: failing or missing response from https://192.0.2.6:443/apis/m/v1: bad status",
            "unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery",
        ]
        misses ["error trying to reach service: dial tcp 192.0.2.6:443: i/o timeout"]
    "discovery" => Unavailable, Wrapper;
        phrases ["unable to retrieve the complete list of server APIs", "failed to discover some groups"]
        matches ["failed to discover some groups: map[metrics.k8s.io/v1beta1:strange]"]
        misses ["unable to retrieve the complete list of server APIs: apps/v1: Unauthorized"]
    "not-ready" => Unavailable, Wrapper;
        phrases ["check failed: readyz", "check failed: healthz", "check failed: livez", "readyz check failed",
            "healthz check failed", "livez check failed", "failed: reason withheld", "unable to sync caches",
            "caches never synced", "cache sync failed", "failed to wait for cache sync",
            "failed to wait for caches to sync", "Caches not synced", "waiting for initial cache sync"]
        matches ["informer-sync check failed: readyz\n[-]informer-sync failed: 2 informers not started yet", "unable to sync caches for tokens"]
        misses ["Waiting for caches to sync for tokens", "etcd check failed: readyz\n[-]etcd failed: context deadline exceeded"]
    "throttled" => Throttled, Cause;
        phrases ["too many requests", "TooManyRequests", "client-side throttling", "Throttling request took",
            "would exceed context deadline", "rate limit exceeded", "Rate exceeded", "RequestLimitExceeded",
            "server-side throttling", "pull QPS exceeded"]
        matches [
            "the server has received too many requests and has asked us to try again later",
            "Waited for 1.19s due to client-side throttling, not priority and fairness, request: GET:https://192.0.2.1/api",
            "client rate limiter Wait returned an error: rate: Wait(n=1) would exceed context deadline",
        ]
        misses ["Running API Priority and Fairness config worker", "client rate limiter Wait returned an error: context canceled"]
    "not-found" => NotFound, Cause;
        phrases ["\" not found", "could not find the requested resource", "code = NotFound",
            "StorageError: key not found", "404 Not Found"]
        matches [r#"namespaces "kube-system" not found"#]
        misses [r#"clusterroles " not found" already exists"#]
    "not-found-word" => NotFound, Word;
        phrases ["not found", "does not exist", "doesn't exist", "no such file or directory", "no such container"]
        matches [r#"because nodeName="worker-1" does not exist"#]
        misses ["2 volumes found"]
    "already-exists" => AlreadyExists, Cause;
        phrases ["\" already exists", "code = AlreadyExists", "StorageError: key exists",
            "duplicate key value violates", "UNIQUE constraint failed"]
        matches [r#"configmaps "settings" already exists"#]
        misses [r#"configmaps "already exists" not found"#]
    "exists-word" => AlreadyExists, Word;
        phrases ["already exists", "file exists"]
        matches ["a route already exists"]
        misses ["Failed to ensure lease exists"]
    "conflict" => Conflict, Cause;
        phrases ["Operation cannot be fulfilled", "the object has been modified", "Precondition failed",
            "Apply failed with", "is already allocated", "violate the pod's disruption budget"]
        matches [r#"Operation cannot be fulfilled on deployments.apps "web": the object has been modified"#]
        misses ["the object has been created"]
    "stale-version" => StaleVersion, Cause;
        phrases ["too old resource version", "Too large resource version", "for the provided watch is too old",
            "for the provided list is too old", "continue parameter is too old"]
        matches ["Timeout: Too large resource version: 437, current: 1", "too old resource version: 12 (99)"]
        misses ["watching from resource version 12"]
    "invalid" => Invalid, Cause;
        phrases ["Invalid value:", "code = InvalidArgument", "cannot unmarshal", "Request entity too large",
            "message larger than max"]
        matches ["json: cannot unmarshal string into Go value of type int32"]
        misses ["valid value: 3"]
    "invalid-word" => Invalid, Word;
        phrases ["invalid", "not a valid", "may not be empty", "malformed", "failed to parse", "unable to parse",
            "unable to decode", "failed to decode"]
        matches [r#"authorization-mode "Nope" is not a valid mode"#, "resource name may not be empty"]
        misses ["cache invalidated"]
    "unsupported" => Unsupported, Cause;
        phrases ["code = Unimplemented", "does not allow this method", "no matches for kind"]
        matches ["rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"]
        misses ["3 matches for kind Pod"]
    "unsupported-word" => Unsupported, Word;
        phrases ["unsupported", "not supported", "not implemented", "is disabled", "no cloud provider provided"]
        matches ["the required storage feature RequestWatchProgress is disabled"]
        misses ["supported versions: v1"]
    "internal" => Internal, Wrapper;
        phrases ["Internal error occurred", "an error on the server", "Internal Server Error", "code = Internal",
            "SHOULD NOT HAPPEN"]
        matches [r#"an error on the server ("unknown") has prevented the request from succeeding"#]
        misses ["Internal error occurred: failed calling webhook: context deadline exceeded"]
}

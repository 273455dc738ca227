//! A process and the machine under it.

rules! {
    "panic" => Panic, Origin;
        phrases ["Observed a panic", "apiserver panic'd", "Panic calling webhook", "http: panic serving",
            "http2: panic serving", "panicked: true", "recovered from panic"]
        matches [
            "Observed a panic: runtime error: invalid memory address or nil pointer dereference",
            "apiserver panic'd on GET /api/v1/pods",
        ]
        misses ["FinishRequest: post-timeout activity - time-elapsed: 1µs, panicked: false, err: <nil>, panic-reason: <nil>"]
    "leader-lost" => LeaderLost, Origin;
        phrases ["leaderelection lost", "leader election lost", "lost master", "lost leadership"]
        matches ["Leaderelection lost"]
        misses ["attempting to acquire leader lease kube-system/kube-scheduler...", "etcdserver: leader changed"]
    "lease-not-renewed" => LeaderLost, Wrapper;
        phrases ["failed to renew lease"]
        matches ["failed to renew lease kube-system/kube-scheduler"]
        misses ["failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition"]
    "no-space" => NoSpace, Cause;
        phrases ["no space left on device", "disk quota exceeded", "database or disk is full",
            "garbage collect required amount of images", "wanted to free"]
        matches ["write /var/log/audit.log: no space left on device"]
        misses ["namespace left on node"]
    "exhausted" => Exhausted, Cause;
        phrases ["too many open files", "cannot allocate memory", "no IP addresses available", "out of memory",
            "System OOM encountered", "failed to create new OS thread", "pthread_create failed",
            "cannot assign requested address", "no buffer space available", "range is full", "no remaining CIDRs",
            "no available IP addresses", "failed to assign an IP address", "has insufficient free addresses",
            "no free ports", "no more free addresses", "too many links", "file descriptors are used",
            "file descriptor limit is used", "file descriptor limit of etcd"]
        matches ["http: Accept error: accept tcp [::]:6443: accept4: too many open files; retrying in 5ms"]
        misses ["set the limit of open files to 1000000"]
    "no-process" => Exhausted, Word;
        phrases ["resource temporarily unavailable", "code = ResourceExhausted"]
        matches ["fork/exec /usr/bin/du: resource temporarily unavailable"]
        misses ["the resource is unavailable"]
    "address-in-use" => AddressInUse, Cause;
        phrases ["address already in use", "Only one usage of each socket address", "port is already allocated"]
        matches ["listen tcp 0.0.0.0:6443: bind: address already in use"]
        misses ["Serving securely on [::]:6443"]
    "disk-failure" => DiskFailure, Cause;
        phrases ["read-only file system", "input/output error", "structure needs cleaning", "disk I/O error",
            "stale file handle", "stale NFS file handle"]
        matches ["open /var/lib/kubelet/pods/1/etc-hosts: read-only file system"]
        misses ["read tcp 192.0.2.1:4000->192.0.2.2:443: i/o timeout"]
    "decryption" => Decryption, Cause;
        phrases ["no matching prefix found", "no matching key was found for the provided",
            "message authentication failed", "invalid padding on input", "invalid PKCS7 data"]
        matches [r#"Internal error occurred: unable to transform key "/registry/secrets/a/b": no matching prefix found"#]
        misses ["Unable to authenticate the request"]
    "not-decrypted" => Decryption, Wrapper;
        phrases ["failed to decrypt", "unable to transform key", "unable to transform from storage"]
        matches ["Internal error occurred: failed to decrypt DEK, error: wrong key"]
        misses ["failed to decrypt DEK, error: rpc error: code = DeadlineExceeded"]
    "corrupt-data" => Corrupt, Cause;
        phrases ["StorageError: corrupt object", "Cache consistency check failed", "database disk image is malformed",
            "checkpoint is corrupted", "cache is corrupted"]
        matches ["could not restore state from checkpoint: checkpoint is corrupted"]
        misses ["Cache consistency check passed"]
}

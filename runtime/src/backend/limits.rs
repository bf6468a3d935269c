//! How much of the host's memory this process may use: the machine's, its control groups' and its own limits.
#![allow(unsafe_code)]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// Read once, so that all runtimes of a process plan alike.
static LIMITS: LazyLock<Limits> = LazyLock::new(Limits::read);

struct Limits {
    /// The bytes that may be touched.
    resident: u64,
    /// The bytes that could still be mapped, touched or not, under `ulimit -v` and `ulimit -d`.
    mappable: u64,
    /// The most mappings of a process.
    mappings: u64,
}

/// The bytes of which the default budgets are shares: a half for the CPU, and a quarter for overflow.
///
/// A third of the address space is left out, since stacks take some, and an array that grows is mapped twice.
pub fn usable_memory() -> u64 {
    LIMITS.resident.min(LIMITS.mappable / 3 * 2)
}

/// How many threads there is room for, if each maps `bytes` bytes in `stacks` stacks. At least one.
pub fn most_threads(bytes: u64, stacks: u32) -> u32 {
    // A stack's guard page is a mapping too.
    let by_mappings = LIMITS.mappings / 8 * 7 / (2 * u64::from(stacks));
    (LIMITS.mappable / 3 / bytes).min(by_mappings).clamp(1, u32::MAX.into()) as u32
}

/// The lower of `ulimit -v` and `ulimit -d`, if either is set.
#[cfg(feature = "cuda")]
pub fn address_space() -> Option<bytesize::ByteSize> {
    process_limits().into_iter().flatten().min().map(bytesize::ByteSize)
}

/// `ulimit -v` and `ulimit -d`, in bytes.
fn process_limits() -> [Option<u64>; 2] {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is to a local, which a failure leaves as it is.
        unsafe { libc::getrlimit(resource, &raw mut limit) };
        (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
    })
}

impl Limits {
    fn read() -> Self {
        if cfg!(miri) {
            // It cannot ask.
            return Self { resident: 1 << 32, mappable: u64::MAX, mappings: u64::MAX };
        }
        // SAFETY: these calls have no precondition.
        let [pages, page_bytes] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE]
            .map(|name| unsafe { libc::sysconf(name) }.max(0) as u64);
        let text = |path| fs::read_to_string(path).unwrap_or_default();
        let of_groups = group_limit(&text("/proc/self/cgroup"), &text("/proc/self/mountinfo"));
        // The pages that count towards each limit: all that are mapped, and those of data.
        let sizes = text("/proc/self/statm");
        let used = [0, 5].map(|field| sizes.split(' ').nth(field).and_then(number).unwrap_or(0) * page_bytes);
        let left = process_limits().into_iter().zip(used);
        Self {
            resident: (pages * page_bytes).min(of_groups.unwrap_or(u64::MAX)),
            mappable: left
                .filter_map(|(limit, used)| Some(limit?.saturating_sub(used)))
                .fold(u64::MAX, u64::min),
            mappings: number(&text("/proc/sys/vm/max_map_count")).unwrap_or(u64::MAX),
        }
    }
}

fn number(text: &str) -> Option<u64> {
    text.trim().parse().ok()
}

/// The lowest memory limit of the process's control groups and their ancestors. `groups` and `mounts` are
/// the texts of `/proc/self/cgroup` and `/proc/self/mountinfo`.
fn group_limit(groups: &str, mounts: &str) -> Option<u64> {
    let has_memory = |controllers: &str| controllers.split(',').any(|name| name == "memory");
    let limit_under = |mount: &str| {
        let (place, system) = mount.split_once(" - ")?;
        let (mut place, mut system) = (place.split(' '), system.split(' '));
        let (root, top) = (place.nth(3)?, Path::new(place.next()?));
        let (is_v2, files) = match (system.next()?, system.nth(1)?) {
            // Past `memory.high` a process is slowed to a crawl.
            ("cgroup2", _) => (true, &["memory.max", "memory.high"][..]),
            ("cgroup", options) if has_memory(options) => (false, &["memory.limit_in_bytes"][..]),
            _ => return None,
        };
        let group = groups.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            if is_v2 { controllers.is_empty() } else { has_memory(controllers) }.then_some(group)
        })?;
        // A container mounts its own group as the top.
        let folders = Path::new(group).strip_prefix(root).ok()?.ancestors();
        let paths = folders.flat_map(|folder| files.iter().map(move |file| top.join(folder).join(file)));
        paths.filter_map(|path| number(&fs::read_to_string(path).ok()?)).min()
    };
    mounts.lines().filter_map(limit_under).min()
}

#[cfg(all(test, not(miri)))]
mod tests {
    use super::*;

    /// The limit for `groups`, where a file system with `files` is mounted from `root`.
    fn limit(groups: &str, root: &str, system: &str, files: &[(&str, &str)]) -> Option<u64> {
        let top = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = top.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let mount = format!("40 36 0:36 {root} {} rw shared:9 - {system}", top.path().display());
        group_limit(groups, &format!("22 1 8:1 / / rw - ext4 /dev/sda1 rw\n{mount}\n"))
    }

    #[test]
    fn the_lowest_limit_of_a_group_and_its_ancestors_counts() {
        let v2 = |groups, files| limit(groups, "/", "cgroup2 cgroup2 rw", files);
        let files = [("job/memory.max", "5000"), ("job/step/memory.max", "max"), ("other/memory.high", "70")];
        assert_eq!(v2("0::/job/step\n", &files), Some(5000));
        assert_eq!(v2("0::/other\n", &files), Some(70));
        assert_eq!(v2("0::/free\n", &files), None);
        assert_eq!(v2("0::/\n", &[("memory.max", "300")]), Some(300));
    }

    #[test]
    fn version_1_is_read_from_the_memory_controller() {
        let groups = "5:cpu:/other\n4:memory:/box/job\n0::/\n";
        let files = [("box/job/memory.limit_in_bytes", "900"), ("job/memory.limit_in_bytes", "800")];
        assert_eq!(limit(groups, "/", "cgroup cgroup rw,memory", &files), Some(900));
        assert_eq!(limit(groups, "/box", "cgroup cgroup rw,memory", &files), Some(800));
        assert_eq!(limit(groups, "/", "cgroup cgroup rw,cpu", &files), None);
    }
}

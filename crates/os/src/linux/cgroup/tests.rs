//! The files as Docker, Kubernetes and systemd set them up.

use super::*;

const UNIFIED: &str =
    "35 24 0:30 / /sys/fs/cgroup rw,nosuid,nodev,noexec,relatime shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";
const DOCKER_V1: &str = "\
    700 699 0:60 / /sys/fs/cgroup rw,nosuid,nodev,noexec,relatime - tmpfs tmpfs rw,mode=755\n\
    701 700 0:31 /docker/4f1c /sys/fs/cgroup/cpuset ro,nosuid,relatime master:14 - cgroup cgroup rw,cpuset\n\
    702 700 0:32 /docker/4f1c /sys/fs/cgroup/cpu,cpuacct ro,nosuid,relatime master:15 - cgroup cgroup rw,cpu,cpuacct\n\
    703 700 0:33 /docker/4f1c /sys/fs/cgroup/memory ro,nosuid,relatime master:16 - cgroup cgroup rw,memory\n\
    704 700 0:27 /docker/4f1c /sys/fs/cgroup/unified ro,nosuid,relatime master:5 - cgroup2 cgroup2 rw\n";

struct System(tempfile::TempDir, ControlGroups);

impl System {
    fn new(memberships: &str, mounts: &str, limits: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        write(&root.path().join("proc/self"), &[("cgroup", memberships), ("mountinfo", mounts)]);
        write(&root.path().join("sys/fs/cgroup"), limits);
        let groups = ControlGroups::find(root.path());
        Self(root, groups)
    }

    fn limits(&self) -> (Option<usize>, Option<usize>) {
        (self.1.memory_limit().map(|bytes| bytes >> 20), self.1.processor_limit())
    }
}

fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn version_2_rounds_a_quota_up_and_follows_changes() {
    let limits = [("memory.max", "536870912\n"), ("cpu.max", "150000 100000\n")];
    let system = System::new("0::/\n", &UNIFIED.replace(" rw,nosuid", " ro,nosuid"), &limits);
    assert_eq!((system.limits(), system.1.is_read_only()), ((Some(512), Some(2)), true));
    for (quota, processors) in [("10000 100000\n", Some(1)), ("400000 100000\n", Some(4)), ("max 100000\n", None)] {
        write(&system.0.path().join("sys/fs/cgroup"), &[("cpu.max", quota)]);
        assert_eq!(system.1.processor_limit(), processors);
    }
}

#[test]
fn version_2_takes_the_lowest_limit_on_the_way_to_the_root() {
    let limits = [
        ("kubepods.slice/memory.max", "8589934592\n"),
        ("kubepods.slice/pod.slice/memory.max", "268435456\n"),
        ("kubepods.slice/pod.slice/cpu.max", "800000 100000\n"),
        ("kubepods.slice/pod.slice/cri:1.scope/memory.max", "max\n"),
        ("kubepods.slice/pod.slice/cri:1.scope/cpu.max", "125000 50000\n"),
    ];
    let system = System::new("0::/kubepods.slice/pod.slice/cri:1.scope\n", UNIFIED, &limits);
    assert_eq!((system.limits(), system.1.is_read_only()), ((Some(256), Some(3)), false));
}

#[test]
fn version_1_is_mounted_from_the_container_down_and_wins_over_version_2() {
    let memberships = "9:cpuset:/docker/4f1c\n5:memory:/docker/4f1c/app\n3:cpu,cpuacct:/docker/4f1c\n0::/docker/4f1c\n";
    let limits = [
        ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
        ("memory/app/memory.limit_in_bytes", "314572800\n"),
        ("cpu,cpuacct/cpu.cfs_quota_us", "150000\n"),
        ("cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
    ];
    let system = System::new(memberships, DOCKER_V1, &limits);
    assert_eq!(system.limits(), (Some(300), Some(2)));
    write(&system.0.path().join("sys/fs/cgroup"), &[("cpu,cpuacct/cpu.cfs_quota_us", "-1\n")]);
    assert_eq!(system.1.processor_limit(), None);
}

#[test]
fn a_mount_may_have_any_name_and_need_not_be_the_only_one() {
    let mounts = "35 24 0:30 / /sys/fs/cgroup/my\\040groups rw - cgroup2 none rw\n\
        36 24 0:30 /other /sys/fs/cgroup/other rw - cgroup2 none rw\n";
    let limits = [("my groups/é/memory.max", "104857600\n"), ("other/memory.max", "1048576\n")];
    assert_eq!(System::new("0::/é\n", mounts, &limits).limits(), (Some(100), None));
}

#[test]
fn missing_and_damaged_files_mean_no_limit() {
    assert_eq!(System::new("", "", &[]).limits(), (None, None));
    let limits = [("memory.max", "lots"), ("cpu.max", "100000 0\n")];
    assert_eq!(System::new("0::/\n", UNIFIED, &limits).limits(), (None, None));
}

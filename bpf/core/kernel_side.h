/* What only the kernel knows of a sleep: its own stack, the file or peer that is awaited, and who ended it.
 */
#pragma once

#include "bpf/core/carriers.h"
#include "bpf/core/rings.h"

static __always_inline void describe_call(struct capture_header* header, struct task_struct* task) {
  const struct system_call call = system_call_of(task);
  header->registers = call.registers;
  header->link_register = link_register_of(task);
  header->system_call = call.number;
  header->arguments[0] = call.argument;
  header->arguments[1] = call.second_argument;
  header->opened_path = opened_path_of(&call);
  BPF_CORE_READ_STR_INTO(&header->task_name, task, comm);
}

static __always_inline struct kernel_side* kernel_side_of(struct slot* slot) {
  return (struct kernel_side*)(slot->body + sizeof(struct capture_region));
}

/* `place` is in the slot's body. */
static __always_inline struct awaited_object* object_at(__u32 index, __u64 place) {
  struct slot* slot = slot_at(index);
  barrier_var(place);
  return slot && place <= CAPTURE_BODY_SIZE ? (struct awaited_object*)(slot->body + place) : NULL;
}

struct path_walk {
  struct dentry *dentry, *root;
  struct vfsmount* mount;
  __u32 index, place;
};

static long add_path_part(__u32 step, struct path_walk* walk) {
  struct awaited_object* object = object_at(walk->index, walk->place);
  if (!object) return 1;
  struct dentry* dentry = walk->dentry;
  struct vfsmount* vfs = walk->mount;
  object->rooted = dentry == walk->root;
  if (object->rooted) return 1;
  if (dentry == BPF_CORE_READ(vfs, mnt_root)) {
    const __u64 offset = bpf_core_field_offset(struct mount, mnt);
    struct mount* mount = (struct mount*)((__u64)vfs - offset);
    struct mount* parent = BPF_CORE_READ(mount, mnt_parent);
    walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
    walk->mount = (struct vfsmount*)((__u64)parent + offset);
    object->rooted = parent == mount;
    return object->rooted;
  }
  __u64 used = object->path_size;
  barrier_var(used);
  if (used >= LONGEST_PATH) return 1;
  const long size =
      bpf_probe_read_kernel_str(object->path + used, LONGEST_PATH, BPF_CORE_READ(dentry, d_name.name));
  if (size <= 0) return 1;
  object->path_size = used + size;
  walk->dentry = BPF_CORE_READ(dentry, d_parent);
  return walk->dentry == dentry;
}
REPEATABLE(add_path_part)

static __always_inline void describe_socket(struct awaited_object* object, struct socket* socket) {
  enum { AF_UNIX = 1, AF_INET = 2 };
  struct sock* sock = BPF_CORE_READ(socket, sk);
  object->socket_type = BPF_CORE_READ(socket, type);
  object->family = BPF_CORE_READ(sock, __sk_common.skc_family);
  if (object->family == AF_UNIX) {
    if (!bpf_core_type_exists(struct unix_sock)) return;
    struct unix_sock* own = (struct unix_sock*)sock;
    struct unix_sock* peer = (struct unix_sock*)BPF_CORE_READ(own, peer);
    object->path_size = copy_unix_name(object->path, BPF_CORE_READ(peer, addr) ?: BPF_CORE_READ(own, addr));
    return;
  }
  object->own_port = BPF_CORE_READ(sock, __sk_common.skc_num);
  object->peer_port = BPF_CORE_READ(sock, __sk_common.skc_dport);
  if (object->family == AF_INET) {
    bpf_core_read(object->peer, sizeof(__be32), &sock->__sk_common.skc_daddr);
  } else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
    bpf_core_read(object->peer, sizeof object->peer, &sock->__sk_common.skc_v6_daddr);
  }
}

/* Describes the task's descriptor `fd`, or if that is negative, the file that it has mapped. */
__noinline int describe_object(__u32 index, __u32 place, __u64 task_address, __s32 fd, __u64 mapped_file) {
  enum { MOST_PARTS = 64 };
  struct task_struct* task = (struct task_struct*)task_address;
  struct awaited_object* object = object_at(index, place);
  if (!object) return 0;
  object->kind = OBJECT_NONE;
  object->path_size = object->rooted = 0;
  object->fd = fd;
  struct file* file = fd >= 0 ? file_of(task, fd) : (struct file*)mapped_file;
  if (!file) return 0;
  const __u32 type = type_of_file(file);
  object->inode = BPF_CORE_READ(file, f_inode, i_ino);
  if (type == FILE_IS_SOCKET) {
    object->kind = OBJECT_SOCKET;
    describe_socket(object, BPF_CORE_READ(file, private_data));
    return 0;
  }
  object->kind = fd < 0 ? OBJECT_MAPPED_FILE : type == FILE_IS_PIPE ? OBJECT_PIPE : OBJECT_FILE;
  struct path_walk walk = {BPF_CORE_READ(file, f_path.dentry), BPF_CORE_READ(task, fs, root.dentry),
                           BPF_CORE_READ(file, f_path.mnt), index, place};
  repeat(MOST_PARTS, add_path_part, &walk);
  return 0;
}

/* For a slot whose body is still empty. */
static __always_inline void copy_kernel_side(__u32 index, struct slot* slot, struct task_struct* task,
                                             __s32 fd, __u64 mapped_file) {
  struct kernel_side* side = kernel_side_of(slot);
  *(struct capture_region*)slot->body = (struct capture_region){KERNEL_SIDE_ADDRESS, sizeof *side};
  slot->header.body_size = sizeof(struct capture_region) + sizeof *side;
  side->waker.tid = 0;
  bpf_get_task_stack(task, side->stack, sizeof side->stack, 0);
  describe_object(index, sizeof(struct capture_region) + offsetof(struct kernel_side, object),
                  address_of(task), fd, mapped_file);
}

static long note_mapped_file(struct task_struct* task, struct vm_area_struct* area, __u64* file) {
  *file = (__u64)BPF_CORE_READ(area, vm_file);
  return 0;
}

const volatile __u8 can_find_mappings = true;

/* For the current task. The fault keeps the file alive. */
__noinline __u64 file_mapped_at(__u64 address) {
  __u64 file = 0;
  if (can_find_mappings) bpf_find_vma(bpf_get_current_task_btf(), address, note_mapped_file, &file, 0);
  return file;
}

/* The current task has woken a carrier, unless an interrupt did, which merely found this task running. */
__noinline int note_waker(struct waker* waker) {
  struct task_struct* task = bpf_get_current_task_btf();
  const char on_this_stack = 0;
  if (!waker) return 0;
  waker->thread_id = 0;
  waker->tid = is_in_own_call(task, address_of(&on_this_stack)) ? tid_of(task) : 0;
  if (!waker->tid) return 0;
  bpf_get_current_comm(waker->task_name, sizeof waker->task_name);
  const struct carrier* carrier = find_carrier(task);
  name_waker(waker, record_of(carrier), own_tid_in(carrier), layout_of(task));
  return 0;
}

/* An owner that had unmounted is on no OS thread when the wait begins, so this is where its name comes from.
 */
__noinline int copy_releaser(__u32 index, const struct waker* waker) {
  struct slot* slot = slot_at(index);
  struct capture_region* region = slot ? next_region(slot, RELEASER_ADDRESS, sizeof *waker) : NULL;
  if (!region || !waker || !waker->thread_id) return false;
  bpf_probe_read_kernel(region + 1, sizeof *waker, waker);
  keep_region(slot, region, sizeof *waker);
  return true;
}

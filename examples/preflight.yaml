# Runs certlatch preflight on every control-plane node, publishes each node's report, and stops the whole
# run if any is denied.
# Name it before kubespray's own playbook:
#
#   ansible-playbook -i inventory/hosts.ini --become -e certlatch_binary=$PWD/bin/certlatch \
#     -e certlatch_to=next examples/preflight.yaml upgrade-cluster.yml
#
#   certlatch_binary    A Linux binary for the nodes' architecture, on the Ansible controller. The others are optional.
#   certlatch_to        The release of a coming upgrade, such as 1.34, or next.
#   certlatch_args      More flags, such as --fail-on warn.
#   certlatch_publish   With false it only checks. So does Ansible's --check.
#   certlatch_tmp       Where to put the binary, if /tmp is mounted noexec.
- name: Check the control-plane nodes with certlatch
  hosts: kube_control_plane
  gather_facts: false
  any_errors_fatal: true
  # Otherwise --tags for kubespray would skip the check.
  tags: [always]
  vars:
    # With --check nothing is written, not even a report.
    certlatch_publishes: "{{ certlatch_publish | default(true) | bool and not ansible_check_mode }}"
    certlatch_command: >-
      {{ certlatch_dir.path }}/certlatch preflight {{ '--publish' if certlatch_publishes | bool else '' }}
      {{ '--to ' ~ (certlatch_to | string | quote) if certlatch_to is defined else '' }}
      {{ certlatch_args | default('') }}
  tasks:
    - name: Run it from a temporary directory
      check_mode: false
      block:
        - name: Make the directory
          ansible.builtin.tempfile:
            state: directory
            # /tmp is often mounted noexec on hardened nodes.
            path: "{{ certlatch_tmp | default(omit) }}"
          register: certlatch_dir
          changed_when: false

        - name: Copy the binary
          ansible.builtin.copy:
            src: "{{ certlatch_binary }}"
            dest: "{{ certlatch_dir.path }}/certlatch"
            mode: "0700"
          changed_when: false

        - name: Run certlatch preflight
          ansible.builtin.command: "{{ certlatch_command }}"
          register: certlatch
          changed_when: false
          failed_when: false

      always:
        - name: Remove the directory
          ansible.builtin.file:
            path: "{{ certlatch_dir.path }}"
            state: absent
          changed_when: false
          when: certlatch_dir.path is defined

    - name: Show the findings, and stop on a denial or an error
      ansible.builtin.debug:
        msg: "{{ certlatch.stdout_lines + certlatch.stderr_lines + [certlatch.msg | default('')] | select | list }}"
      failed_when: certlatch.rc != 0

---
# The file that has sshd's session rules, and the words by which /etc/pam.d/sshd includes it.
pam_adopt_session: common-session
pam_adopt_include: "@include"

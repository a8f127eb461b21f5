/* Lines on stderr. They leave errno alone. */
#ifndef MPXY_LOG_H
#define MPXY_LOG_H

/* For the few failures whose remedy an error number cannot tell. */
__attribute__((format(printf, 1, 2))) void log_error(const char *format, ...);

/* Only with MPXYD_DEBUG, since programs probe for what a device can do. */
__attribute__((format(printf, 1, 2))) void log_debug(const char *format, ...);

/* Names a call or a feature that we lack. Sets errno to EOPNOTSUPP, and returns that. */
int unsupported(const char *what);

#endif

//! JNI and the JVM functions that the JDK calls.

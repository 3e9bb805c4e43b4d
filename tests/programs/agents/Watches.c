#include "agent.h"

static int is_counting, count;

static const char *field_name(jclass class, jfieldID field) {
    char *name;
    jclass holder;
    DO(GetFieldName, class, field, &name, NULL, NULL);
    DO(GetFieldDeclaringClass, class, field, &holder);
    return text("%s.%s", class_name(holder), name);
}

static void on_FieldAccess(IN_THREAD, jmethodID method, jlocation location, jclass class, jobject object, jfieldID field) {
    if (is_counting) count++;
    else say("  %s reads %s of %s", place(method, location), field_name(class, field), shown(object));
}

static void on_FieldModification(IN_THREAD, jmethodID method, jlocation location, jclass class, jobject object, jfieldID field,
                                 char type, jvalue value) {
    if (is_counting) {
        count++;
        return;
    }
    // The object and the value must survive what the agent does meanwhile.
    if (type == 'L') DO(ForceGarbageCollection);
    say("  %s writes %c %s to %s of %s", place(method, location), type, shown_value(type, value), field_name(class, field), shown(object));
}

void load(const char *options) {
    NEED(.can_generate_field_access_events = 1, .can_generate_field_modification_events = 1, .can_support_virtual_threads = 1);
    LISTEN(FieldAccess), LISTEN(FieldModification);
    ENABLE(FIELD_ACCESS, NULL), ENABLE(FIELD_MODIFICATION, NULL);
}

NATIVE(void, watch, jclass class, jboolean is_on) {
    jint count;
    jfieldID *fields;
    DO(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        if (is_on) DO(SetFieldAccessWatch, class, fields[i]), DO(SetFieldModificationWatch, class, fields[i]);
        else DO(ClearFieldAccessWatch, class, fields[i]), DO(ClearFieldModificationWatch, class, fields[i]);
    }
    if (is_on && (*ti)->SetFieldAccessWatch(ti, class, *fields) != JVMTI_ERROR_DUPLICATE) say("a second watch is accepted");
}

NATIVE(void, fromJni, jobject sample) {
    jclass class = JNI(GetObjectClass, sample);
    jfieldID d = JNI(GetFieldID, class, "d", "D"), total = JNI(GetStaticFieldID, class, "total", "J");
    JNI(SetDoubleField, sample, d, JNI(GetDoubleField, sample, d) + 1.5);
    JNI(SetIntField, sample, JNI(GetFieldID, class, "inherited", "I"), 3);
    JNI(SetObjectField, sample, JNI(GetFieldID, class, "text", "Ljava/lang/String;"), string("from C"));
    JNI(SetStaticLongField, class, total, JNI(GetStaticLongField, class, total) & 0);
}

NATIVE(jint, countInstead) {
    is_counting = 1;
    return count;
}

#include "agent.h"

void load(const char *options) {
    NEED(.can_get_bytecodes = 1, .can_get_synthetic_attribute = 1, .can_get_source_file_name = 1, .can_get_line_numbers = 1,
         .can_get_source_debug_extension = 1, .can_access_local_variables = 1, .can_get_constant_pool = 1,
         .can_maintain_original_method_order = 1);
}

static const char *or_none(const char *text) { return text ? text : "none"; }

static void members(jclass class) {
    jint count, modifiers;
    jfieldID *fields;
    jmethodID *methods;
    char *name, *signature, *generic;
    jboolean is_synthetic, is_native, is_obsolete;
    jclass holder;
    DO(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        DO(GetFieldName, class, fields[i], &name, &signature, &generic);
        DO(GetFieldModifiers, class, fields[i], &modifiers);
        DO(IsFieldSynthetic, class, fields[i], &is_synthetic);
        jfieldID from_jni = modifiers & 8 ? JNI(GetStaticFieldID, class, name, signature) : JNI(GetFieldID, class, name, signature);
        say("  field %s %s, generic %s, modifiers %x, synthetic %d, as in JNI %d", name, signature, or_none(generic), modifiers,
            is_synthetic, from_jni == fields[i]);
    }
    DO(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        DO(GetMethodName, methods[i], &name, &signature, &generic);
        DO(GetMethodModifiers, methods[i], &modifiers);
        DO(GetMethodDeclaringClass, methods[i], &holder);
        DO(IsMethodSynthetic, methods[i], &is_synthetic);
        DO(IsMethodNative, methods[i], &is_native);
        DO(IsMethodObsolete, methods[i], &is_obsolete);
        say("  method %s.%s%s, generic %s, modifiers %x, synthetic %d, native %d, obsolete %d", class_name(holder), name, signature,
            or_none(generic), modifiers, is_synthetic, is_native, is_obsolete);
    }
}

NATIVE(void, describe, jclass class, jboolean with_members) {
    char *signature, *generic, *source, *debugging;
    jint status, modifiers, count;
    jboolean is_interface, is_array, is_modifiable;
    jobject loader;
    jclass *interfaces;
    jmethodID *methods;
    jfieldID *fields;
    DO(GetClassSignature, class, &signature, &generic);
    DO(GetClassStatus, class, &status);
    DO(GetClassModifiers, class, &modifiers);
    DO(IsInterface, class, &is_interface);
    DO(IsArrayClass, class, &is_array);
    DO(IsModifiableClass, class, &is_modifiable);
    DO(GetClassLoader, class, &loader);
    // What follows the dot in a hidden class's name is the VM's choice.
    if (strchr(signature, '.')) strchr(signature, '.')[1] = 0;
    say("%s, generic %s, status %d, modifiers %x, interface %d, array %d, modifiable %d, loader %s", signature, or_none(generic), status,
        modifiers & ~0x20, is_interface, is_array, is_modifiable, loader ? class_name(JNI(GetObjectClass, loader)) : "null");
    if (!(*ti)->GetSourceFileName(ti, class, &source)) DO(GetSourceFileName, class, &source), say("  from %s", source);
    if (!(*ti)->GetSourceDebugExtension(ti, class, &debugging)) DO(GetSourceDebugExtension, class, &debugging), say("  with %s", debugging);
    if (status == 0) {
        TRY(GetClassMethods, class, &count, &methods);
        TRY(GetClassFields, class, &count, &fields);
        TRY(GetImplementedInterfaces, class, &count, &interfaces);
        return;
    }
    DO(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count; i++) say("  implements %s", class_name(interfaces[i]));
    if (with_members || status >= JVMTI_CLASS_STATUS_ARRAY) members(class);
}

NATIVE(void, code, jclass class, jstring name) {
    jmethodID method = method_named(class, chars(name));
    jint locals, arguments, count;
    jlocation start, end;
    jvmtiLineNumberEntry *lines;
    jvmtiLocalVariableEntry *variables;
    DO(GetArgumentsSize, method, &arguments);
    DO(GetMethodLocation, method, &start, &end);
    say("%s.%s has %d argument slots, and code from %ld to %ld", class_name(class), chars(name), arguments, (long) start, (long) end);
    if (start < 0) {
        TRY(GetLineNumberTable, method, &count, &lines);
        TRY(GetLocalVariableTable, method, &count, &variables);
        return;
    }
    DO(GetMaxLocals, method, &locals);
    say("  %d slots", locals);
    DO(GetLineNumberTable, method, &count, &lines);
    for (int i = 0; i < count; i++) say("  line %d at %ld", lines[i].line_number - lines[0].line_number, (long) lines[i].start_location);
    DO(GetLocalVariableTable, method, &count, &variables);
    for (jvmtiLocalVariableEntry *each = variables; each < variables + count; each++) {
        say("  slot %d is %s %s, generic %s, at %ld for %d", each->slot, each->name, each->signature, or_none(each->generic_signature),
            (long) each->start_location, each->length);
    }
}

NATIVE(void, inheritedField, jclass class) {
    jclass holder;
    DO(GetFieldDeclaringClass, class, JNI(GetFieldID, class, "inherited", "J"), &holder);
    say("inherited is declared by %s", class_name(holder));
    DO(GetFieldDeclaringClass, class, JNI(GetStaticFieldID, class, "SIDES", "I"), &holder);
    say("SIDES is declared by %s", class_name(holder));
}

NATIVE(jbyteArray, bytecodes, jclass class, jstring name) {
    jint length;
    unsigned char *bytes;
    DO(GetBytecodes, method_named(class, chars(name)), &length, &bytes);
    jbyteArray array = JNI(NewByteArray, length);
    JNI(SetByteArrayRegion, array, 0, length, (jbyte *) bytes);
    return array;
}

NATIVE(jbyteArray, constantPool, jclass class) {
    jint count, length;
    unsigned char *bytes;
    DO(GetConstantPool, class, &count, &length, &bytes);
    jbyteArray array = JNI(NewByteArray, 2 + length);
    JNI(SetByteArrayRegion, array, 0, 2, (jbyte[]) {count >> 8, count});
    JNI(SetByteArrayRegion, array, 2, length, (jbyte *) bytes);
    return array;
}

NATIVE(jint, version, jclass class) {
    jint minor, major;
    DO(GetClassVersionNumbers, class, &minor, &major);
    return minor << 16 | major;
}

NATIVE(jobjectArray, modules) {
    jint count;
    jobject *modules;
    DO(GetAllModules, &count, &modules);
    jobjectArray array = JNI(NewObjectArray, count, JNI(FindClass, "java/lang/Module"), NULL);
    for (int i = 0; i < count; i++) JNI(SetObjectArrayElement, array, i, modules[i]);
    return array;
}

NATIVE(void, changeModules, jobject base, jobject sql, jobject unnamed, jobject application, jclass service, jclass provider) {
    jobject module;
    jboolean is_modifiable;
    DO(GetNamedModule, NULL, "java/util/concurrent", &module);
    say("java/util/concurrent is in %s", shown(module));
    DO(GetNamedModule, application, "com/sun/source/tree", &module);
    say("com/sun/source/tree is in %s", shown(module));
    DO(GetNamedModule, application, "java/lang", &module);
    say("the application's java/lang is in %s", shown(module));
    DO(IsModifiableModule, base, &is_modifiable);
    FACT(is_modifiable);

    DO(AddModuleReads, base, sql);
    DO(AddModuleExports, base, "jdk.internal.misc", unnamed);
    DO(AddModuleOpens, base, "java.util", unnamed);
    DO(AddModuleUses, sql, service);
    DO(AddModuleProvides, base, service, provider);
    TRY(AddModuleReads, unnamed, sql);
    TRY(AddModuleExports, unnamed, "any", sql);
    TRY(AddModuleExports, base, "absent", sql);
    TRY(AddModuleOpens, base, "absent", sql);
    TRY(AddModuleReads, base, application);
    TRY(AddModuleReads, NULL, sql);
    TRY(AddModuleUses, application, service);
    TRY(AddModuleUses, base, application);
    TRY(AddModuleProvides, base, service, application);
    TRY(IsModifiableModule, application, &is_modifiable);
    TRY(GetNamedModule, base, "java/lang", &module);
}
